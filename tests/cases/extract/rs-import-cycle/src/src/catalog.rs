use crate::Demo;
use rmcp::{tool, tool_router};
#[tool_router(router = catalog_router, vis = "pub(crate)")]
impl Demo {
    #[tool(description = "List mail")]
    async fn list_mail(&self) -> String { String::new() }
}
pub struct Args;
