import { setUpSelection } from "../gallery/selection";

const form = document.querySelector<HTMLFormElement>("#selection:has([data-actions])");
if (form) setUpSelection(form);
