"""Download one model, and load nothing: `hub_fetch.py MODEL CACHE MOST_BYTES`. It prints the model's size."""

import sys

_OTHER_RUNTIMES = ("coreml/", "onnx/", "original/")
_BESIDE_WEIGHTS = (".json", ".txt", ".model", ".py", ".jinja", ".tiktoken")


def main(model: str, cache: str, most_bytes: str) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, model_info, snapshot_download

    files = model_info(model, files_metadata=True).siblings or []
    sizes = {file.rfilename: file.size for file in files if not file.rfilename.startswith(_OTHER_RUNTIMES)}
    # Pickled weights come only when the model has no others.
    weights = ".safetensors" if any(name.endswith(".safetensors") for name in sizes) else ".bin"
    wanted = {name: size for name, size in sizes.items() if name.endswith((weights, *_BESIDE_WEIGHTS))}
    # A mirror may list the files without their sizes.
    for name in [name for name, size in wanted.items() if size is None]:
        wanted[name] = get_hf_file_metadata(hf_hub_url(model, name)).size
    if None in wanted.values():
        sys.exit("The hub does not tell the size of its files.")
    total = sum(filter(None, wanted.values()))
    if total <= int(most_bytes):
        snapshot_download(model, cache_dir=cache, allow_patterns=list(wanted))
    print(total)


if __name__ == "__main__":
    main(*sys.argv[1:])
