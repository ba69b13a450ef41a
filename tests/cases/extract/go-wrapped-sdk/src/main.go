package main

import (
	"context"

	wrap "github.com/last9/mcp-go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type Args struct {
	Query string `json:"query"`
}

func search(ctx context.Context, r *mcp.CallToolRequest, a Args) (*mcp.CallToolResult, any, error) {
	return nil, a.Query, nil
}

func main() {
	s, _ := wrap.NewServerWithOptions("demo", "1")
	wrap.RegisterInstrumentedTool(s, &mcp.Tool{Name: "search", Description: "Search logs"}, search)
	s.Serve(context.Background(), &mcp.StdioTransport{})
}
