package main

import (
	"context"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type Config struct{ inCluster bool }
type Option func(*Config)

func WithInCluster(on bool) Option { return func(c *Config) { c.inCluster = on } }
func handle(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return nil, nil }

func main() {
	var opts []Option
	if os.Getenv("IN_CLUSTER") != "" {
		opts = append(opts, WithInCluster(true))
	}
	c := &Config{}
	for _, o := range opts {
		o(c)
	}
	s := server.NewMCPServer("demo", "1")
	s.AddTool(mcp.NewTool("get", mcp.WithDescription("Get")), handle)
	if !c.inCluster {
		s.AddTool(mcp.NewTool("context_list", mcp.WithDescription("List contexts")), handle)
	}
	server.ServeStdio(s)
}
