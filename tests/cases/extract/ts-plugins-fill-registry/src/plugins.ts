import "./rotate.js";

export * from "./crop.js";
export { blur } from "./blur.js";
