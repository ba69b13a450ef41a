use rmcp::{handler::server::tool::ToolRouter, tool_handler, ServerHandler};
pub(crate) struct Demo;
impl Demo {
    fn router() -> ToolRouter<Self> { Self::catalog_router() }
}
#[tool_handler(router = Self::router())]
impl ServerHandler for Demo {}
#[cfg(test)]
mod tests {
    use crate::catalog::Args;
}
