// Removes from rustdoc's JSON files what the API check does not read: prose, local paths, and the copies of blanket
// impls that every type has. They are most of the file.

import { readFileSync, writeFileSync } from "node:fs";

for (const file of process.argv.slice(2)) {
  const api = JSON.parse(readFileSync(file));
  for (const item of Object.values(api.index)) {
    if (item.inner.impl?.blanket_impl) delete api.index[item.id];
  }
  for (const item of Object.values(api.index)) {
    Object.assign(item, { docs: null, links: {}, span: null });
    const [inner] = Object.values(item.inner);
    for (const list of ["impls", "implementations"]) {
      if (inner[list]) inner[list] = inner[list].filter((id) => id in api.index);
    }
  }

  const mentions = JSON.stringify(api.index).matchAll(/"id":(\d+)/g);
  const used = new Set(Array.from(mentions, (match) => match[1]));
  for (const id of Object.keys(api.paths)) {
    if (!used.has(id)) delete api.paths[id];
  }
  for (const crate of Object.values(api.external_crates)) {
    crate.path = "";
  }
  writeFileSync(file, JSON.stringify(api));
}
