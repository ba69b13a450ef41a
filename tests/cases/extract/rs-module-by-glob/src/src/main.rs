mod tools;
use crate::tools::*;
use rmcp::{handler::server::wrapper::Parameters, tool, tool_handler, tool_router, ServerHandler, ServiceExt};
struct Demo;
#[tool_router]
impl Demo {
    fn new() -> Self { Demo }
    #[tool(description = "Get an issue")]
    async fn get_issue(&self, Parameters(p): Parameters<issue::GetParams>) -> String { p.id }
}
#[tool_handler]
impl ServerHandler for Demo {}
#[tokio::main]
async fn main() {
    let running = Demo::new().serve(rmcp::transport::stdio()).await.unwrap();
    running.waiting().await.unwrap();
}
