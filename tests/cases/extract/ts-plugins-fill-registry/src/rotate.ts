import { expose } from "./registry.js";

expose("rotate", () => "turned");
