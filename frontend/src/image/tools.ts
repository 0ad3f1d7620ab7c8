import { button, setText, showTool, zoomActions } from "../canvas/controls";
import { Gestures, panTool } from "../canvas/gestures";
import { download, Photo, type PhotoSource } from "../canvas/photo";
import { describeFailure, type Scale, ScaleForm } from "../canvas/scale";
import { Viewport } from "../canvas/viewport";
import { find } from "../lib/dom";
import { request } from "../lib/http";
import { BoxTool } from "./boxes";
import { type Target, Targets } from "./targets";

interface Config extends PhotoSource {
  url: string;
  project_url: string;
  mm_per_px: Scale | null;
  targets: Target[];
}

/** The manager's tools for one image: the boxes of its targets, and its scale. */
export async function startImageTools(config: Config): Promise<void> {
  const viewport = new Viewport(find("#image-tools .stage"));
  const gestures = new Gestures(viewport);
  const targets = new Targets(config.targets, `${config.url}targets/`);
  const boxes = new BoxTool(viewport, config, targets);
  const scale = new ScaleForm(viewport, async (mm_per_px, scope) => {
    if (scope === "project") await request("PATCH", config.project_url, { mm_per_px });
    // An image's own scale would hide the project's.
    await request("PATCH", config.url, { mm_per_px: scope === "image" ? mm_per_px : null });
  });
  scale.reset(config.mm_per_px);
  targets.onChange = () => viewport.redraw();
  viewport.painters.push((scene) =>
    gestures.tool === scale.tool ? scale.tool.paint(scene, true) : boxes.paint(scene),
  );

  const tools = { boxes, pan: panTool, scale: scale.tool };
  for (const [name, tool] of Object.entries(tools)) {
    button(name).addEventListener("click", () => {
      gestures.tool = tool;
      showTool(name, Object.keys(tools));
      viewport.redraw();
    });
  }
  gestures.tool = boxes;
  const actions = { ...zoomActions(viewport), save: () => targets.save(), revert: () => targets.revert() };
  for (const [name, action] of Object.entries(actions)) button(name).addEventListener("click", action);

  try {
    viewport.show(new Photo(config, await createImageBitmap(await download(config.preview_url))));
  } catch (error) {
    setText(find("#targets-message"), describeFailure(error));
  }
}
