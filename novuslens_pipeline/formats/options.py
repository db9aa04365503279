"""What a sender may say about a file, by flag or in `options.toml`."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Options:
    # Top-level fields and an importer's own flags, as text. They win over the file's own.
    fields: dict[str, str] = field(default_factory=dict)
    # Field name to header.
    columns: dict[str, str] = field(default_factory=dict)
