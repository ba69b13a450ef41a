package main

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type Option func(*mcp.Tool)

func NewTool(name string, opts ...Option) mcp.Tool {
	t := mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object", "properties": map[string]any{}}}
	for _, o := range opts {
		o(&t)
	}
	return t
}
func WithDescription(d string) Option { return func(t *mcp.Tool) { t.Description = d } }
func WithString(name string) Option {
	return func(t *mcp.Tool) {
		root := t.InputSchema.(map[string]any)
		props, _ := root["properties"].(map[string]any)
		props[name] = map[string]any{"type": "string"}
		t.InputSchema = root
	}
}
func handle(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return nil, nil }

func main() {
	s := mcp.NewServer(&mcp.Implementation{Name: "demo"}, nil)
	t := NewTool("search", WithDescription("Search"), WithString("query"))
	b, _ := json.Marshal(t.InputSchema)
	t.InputSchema = json.RawMessage(b)
	s.AddTool(&t, handle)
	s.Run(context.Background(), &mcp.StdioTransport{})
}
