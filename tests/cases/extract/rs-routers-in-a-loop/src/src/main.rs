use rmcp::{handler::server::tool::ToolRouter, tool, tool_handler, tool_router, ServerHandler, ServiceExt};
#[derive(Clone, Copy)]
enum Domain { Mail, Files }
struct Demo { tool_router: ToolRouter<Self> }
#[tool_router(router = mail_router)]
impl Demo {
    #[tool(description = "List mail")]
    async fn list_mail(&self) -> String { String::new() }
}
#[tool_router(router = file_router)]
impl Demo {
    #[tool(description = "List files")]
    async fn list_files(&self) -> String { String::new() }
}
impl Demo {
    fn router_for(d: Domain) -> ToolRouter<Self> {
        match d { Domain::Mail => Self::mail_router(), Domain::Files => Self::file_router() }
    }
    fn new() -> Self {
        let all = [Domain::Mail, Domain::Files];
        
        let mut tool_router = ToolRouter::new();
        for d in all.iter().copied() { tool_router += Self::router_for(d); }
        Self { tool_router }
    }
}
#[tool_handler(router = self.tool_router)]
impl ServerHandler for Demo {}
#[tokio::main]
async fn main() {
    let running = Demo::new().serve(rmcp::transport::stdio()).await.unwrap();
    running.waiting().await.unwrap();
}
