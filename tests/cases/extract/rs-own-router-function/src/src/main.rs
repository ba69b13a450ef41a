mod file;
mod mail;
mod server;
use rmcp::ServiceExt;
use server::Demo;

#[tokio::main]
async fn main() {
    Demo.serve(rmcp::transport::stdio()).await.unwrap().waiting().await.unwrap();
}
