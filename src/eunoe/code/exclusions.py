"""Built-in rules for what is never indexed. `!name` in `.eunoeignore` brings back anything but credentials."""

import re

from eunoe.code import languages
from eunoe.text import encoding, redact

CREDENTIALS = "credentials"
UNCLOSED_TAG = "a private tag is never closed"
MAX_FILE_BYTES = 1 << 20
MAX_PATH_BYTES = 512  # bytes. A reply must have room for twenty

VCS_FOLDERS = (".git", ".hg", ".svn", ".jj", ".bzr")
_KEY_FOLDERS = ".ssh .aws .gnupg .kube .docker .azure .gcloud .secrets .m2 .eunoe"
_DEPENDENCIES = "node_modules bower_components jspm_packages site-packages .venv .yarn .pnpm-store Pods Carthage"
_OUTPUT = """__pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis .tox .nox .eggs htmlcov .cache .parcel-cache
    .next .nuxt .svelte-kit .turbo .angular .output .vercel .gradle .build .dart_tool .terraform DerivedData .idea"""
_FOLDERS = dict.fromkeys(_KEY_FOLDERS.split(), CREDENTIALS) | dict.fromkeys(_DEPENDENCIES.split(), "dependencies")
_FOLDERS |= dict.fromkeys(_OUTPUT.split(), "build output")
# These are also ordinary words: among sources, `build` is the code that builds and `vendor` is someone who sells.
_OUTSIDE_SOURCES = dict.fromkeys(("build", "dist", "out", "target", "obj", "coverage", "_build"), "build output")
_OUTSIDE_SOURCES |= dict.fromkeys(("vendor", "third_party", "venv"), "dependencies")
_SOURCES = {"src", "source", "Sources", "lib", "app", "cmd", "internal", "pkg"}
_MANIFESTS = {"package.json", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "go.mod"}
_MARKERS = {"pyvenv.cfg": "dependencies", "CACHEDIR.TAG": "build output", "CMakeCache.txt": "build output"}

_CREDENTIAL_FILE = r"""(?x)
    \.env(?:[._-](?!(?:.*\.)?(?:example|sample|template|dist|defaults?)$).*)? | .+\.env | \.envrc | \.dev\.vars
    | \.(?:flaskenv|renviron|terraformrc|msmtprc|yarnrc\.yml|pg_service\.conf|vault[_-]pass.*|\w+_history)
    | (?:keystore|signing|key)\.properties | local\.settings\.json | token\.json | rclone\.conf
    | [._]netrc | \.(?:npmrc|yarnrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|boto|my\.cnf|vault-token)
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)? | .*kubeconfig | wp-config\.php | auth\.json
    | .+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|ovpn|secrets?|tfvars(?:\.json)?|tfstate(?:\.backup)?)
    | (?:.*[._-])?(?:credentials?|secrets?)(?:\..*|[_-](?:prod|dev|local|stag|\d).*)?
      \.(?:json|ya?ml|toml|ini|conf|cfg|xml|properties|csv|enc)
    | .*(?:service.?account|adminsdk).*\.json | \.?(?:credentials|secrets|passwords)(?:\.txt|\.csv)?
"""
_COPY = r"^#|(?:[#~]|\.(?:bak|backup|old|orig|save|tmp)| copy)+$"  # what people and editors add to a copy's name
_SECRETS_FOLDER = r"(?i)(?:^|/)(?:secrets|credentials|\.config/(?:gh|gcloud))/$"
_BINARY_ENDINGS = """png jpg jpeg gif webp avif ico icns bmp tif tiff svg psd pdf doc docx xls xlsx ppt pptx mp3 mp4 mov
    wav ogg webm woff woff2 ttf otf eot zip gz tgz bz2 xz zst 7z tar jar war whl exe dll so dylib a o lib class pyc wasm
    mo db sqlite sqlite3 parquet npy npz pkl onnx safetensors"""
_BINARIES = frozenset(_BINARY_ENDINGS.split())
_GENERATED = (".min.js", ".min.css", ".map", ".lock", "-lock.json", "-lock.yaml", "go.sum", ".log", ".tsbuildinfo")


def for_folder(parent: str, name: str, siblings: set[str]) -> str | None:
    """Return why a folder is excluded by its name, or None. `siblings` are the entries of its parent."""
    if name in _OUTSIDE_SOURCES:
        is_source = "__init__.py" in siblings or (_SOURCES & set(parent.split("/")) and not _MANIFESTS & siblings)
        return None if is_source else _OUTSIDE_SOURCES[name]
    if name.endswith((".egg-info", ".dist-info")) or (name == "bin" and any(".csproj" in each for each in siblings)):
        return "build output"
    return _FOLDERS.get(name)


def for_path(path: str) -> str | None:
    """Return why a file is excluded by its own name or a folder's above it, or None."""
    parent, _, name = path.rpartition("/")
    return next(filter(None, map(_FOLDERS.get, parent.split("/"))), None) or for_file(f"{parent}/", name)


def for_contents(names: set[str]) -> str | None:
    """Return why a folder with these entries is excluded, by a marker file such as `pyvenv.cfg`, or None."""
    return next((reason for marker, reason in _MARKERS.items() if marker in names), None)


def for_file(parent: str, name: str) -> str | None:
    """Return why a file is excluded by its name, or None."""
    lowered = name.lower()
    is_manual = lowered.endswith(".txt") and "/docs/" in f"/{parent}"  # a page about passwords
    # One value to a file, as Docker keeps them. Code and manuals about secrets lie in such folders too.
    is_value = languages.extension(name) in ("", "txt", "json", "yml", "yaml") and re.search(_SECRETS_FOLDER, parent)
    if (is_value or re.fullmatch(_CREDENTIAL_FILE, re.sub(_COPY, "", lowered))) and not is_manual:
        return CREDENTIALS
    if languages.extension(lowered) in _BINARIES:
        return "binary"
    if lowered.endswith((".po", ".pot", ".xlf", ".xliff")):  # the source's own strings again, in every language
        return "translations"
    return "generated" if lowered.endswith(_GENERATED) else None


def for_bytes(path: str, data: bytes) -> str | None:
    """Return why a file is excluded by its content, or None."""
    if len(data) > MAX_FILE_BYTES:
        return "over 1 MiB"
    if b"\0" in data:
        return "UTF-16 (save it as UTF-8)" if encoding.detect(data) == "utf-16" else "binary"
    if b"<private>" in data.lower() and _has_unclosed_tag(data.decode(errors="replace")):
        return UNCLOSED_TAG
    is_minified = len(data) > 10_000 + 500 * data.count(b"\n")
    return "generated" if is_minified and languages.extension(path) in ("js", "mjs", "cjs", "css", "json") else None


def _has_unclosed_tag(text: str) -> bool:
    """Return whether `<private>` is left open, not counting one in a string or in `Type<private>`."""
    strings = r"""(?<!\w)[bfru]{0,2}(?:"[^"\n]{0,300}+"|'[^'\n]{0,300}+'|`[^`\n]{0,300}+`)"""
    # A span that is closed inside a string is still closed.
    kept = re.sub(rf"(?i){strings}|(?<=\w)<private>", lambda at: "</private>" * at[0].lower().count("</private>"), text)
    return redact.find_unclosed_tag(kept) is not None
