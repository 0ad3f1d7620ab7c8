import { startImageTools } from "../image/tools";
import { find } from "../lib/dom";
import "../image/image.css";

startImageTools(JSON.parse(find("#image-config").textContent ?? ""));
