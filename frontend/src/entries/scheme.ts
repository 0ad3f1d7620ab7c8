import { find } from "../lib/dom";
import { setUpDetails } from "../scheme/details";
import { setUpFinder } from "../scheme/finder";
import { setUpLinks } from "../scheme/links";
import { setUpList } from "../scheme/list";
import { setUpPaste } from "../scheme/paste";
import { setUpPicture } from "../scheme/picture";
import { setUpRegions } from "../scheme/regions";
import { setUpSaving } from "../scheme/saving";
import { setUpSources } from "../scheme/sources";
import { Store } from "../scheme/store";
import "../scheme/page.css";
import "../scheme/bench.css";
import "../scheme/regions.css";
import "../scheme/save-bar.css";

const store = new Store(JSON.parse(find("#scheme-config").textContent ?? ""));
const parts = [
  setUpSources,
  setUpFinder,
  setUpPaste,
  setUpPicture,
  setUpDetails,
  setUpList,
  setUpRegions,
  setUpLinks,
  setUpSaving,
];
for (const setUp of parts) setUp(store);
store.render();
