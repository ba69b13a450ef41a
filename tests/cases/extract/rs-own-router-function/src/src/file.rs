use crate::server::Demo;
use rmcp::{tool, tool_router};
#[tool_router(router = file_router, vis = "pub(crate)")]
impl Demo {
    #[tool(description = "List file")]
    async fn list_file(&self) -> String { String::new() }
}
