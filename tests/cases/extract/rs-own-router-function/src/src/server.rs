use rmcp::{tool_handler, ServerHandler};
pub(crate) struct Demo;
impl Demo {
    fn tool_router() -> rmcp::handler::server::tool::ToolRouter<Self> {
        let mut router = Self::mail_router();
        router.merge(Self::file_router());
        router
    }
}
#[tool_handler]
impl ServerHandler for Demo {}
