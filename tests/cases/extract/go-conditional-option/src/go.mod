module example.com/demo

go 1.24

require github.com/mark3labs/mcp-go v0.58.0
