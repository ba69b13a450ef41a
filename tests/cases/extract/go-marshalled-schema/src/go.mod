module example.com/demo

go 1.24

require github.com/modelcontextprotocol/go-sdk v1.7.0
