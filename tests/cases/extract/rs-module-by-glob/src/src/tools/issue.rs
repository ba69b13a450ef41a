#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct GetParams {
    pub id: String,
}
