import { expose } from "./registry.js";

export const crop = expose("crop", () => "cut");
