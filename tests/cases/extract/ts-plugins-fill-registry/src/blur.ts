import { expose } from "./registry.js";

export const blur = expose("blur", () => "blurred");
