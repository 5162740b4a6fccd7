// `wasm-bindgen` writes the script itself.
export default function start(options: { module_or_path: ArrayBuffer }): Promise<unknown>;
