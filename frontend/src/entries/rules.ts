import { find } from "../lib/dom";
import { RulesPage } from "../rules/page";
import "../rules/rules.css";
import "../scheme/save-bar.css";

new RulesPage(JSON.parse(find("#rules-config").textContent ?? "")).start();
