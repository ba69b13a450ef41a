module example.com/demo

go 1.24

require (
	github.com/last9/mcp-go-sdk v0.1.2
	github.com/modelcontextprotocol/go-sdk v1.5.0
)
