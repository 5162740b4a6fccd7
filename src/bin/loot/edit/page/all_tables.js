// The overview of the folder.

import { Follower } from "./api.js";
import { element, fill, find } from "./dom.js";
import { addressOf } from "./session.js";

const view = find("main", "overview-view");
export const overview = new Follower("files", view, (files) =>
  fill(
    view,
    files.map((file) => element("p", {}, element("a", { href: addressOf(file) }, file))),
  ),
);
