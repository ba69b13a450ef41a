mod catalog;
mod aa;
mod server;
use server::Demo;
