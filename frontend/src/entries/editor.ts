import { Editor } from "../editor/editor";
import { find } from "../lib/dom";
import "../editor/layout.css";
import "../editor/panel.css";
import "../editor/screens.css";
import "../editor/dialogs.css";

new Editor(JSON.parse(find("#editor-config").textContent ?? "")).start();
