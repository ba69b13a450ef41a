#[cfg(test)]
mod tests {
    use crate::Demo;
}
