"""Inputs and import formats alike: everything that has a folder, an asset and a sensor."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.prose_files import is_prose
from novuslens_pipeline.formats.reading import read_content
from novuslens_pipeline.importers.contract import Imported, Importer
from novuslens_pipeline.importers.prose_document import prose_content
from novuslens_pipeline.importers.registry import IMPORTERS
from novuslens_pipeline.inputs.contract import Input
from novuslens_pipeline.inputs.document import DOCUMENT
from novuslens_pipeline.inputs.fields import Field
from novuslens_pipeline.inputs.matching import refuse_people
from novuslens_pipeline.inputs.people import PEOPLE
from novuslens_pipeline.inputs.registry import INPUTS


@dataclass(frozen=True)
class Reader(Importer):
    is_import: bool = True

    @property
    def may_hold_people(self) -> bool:
        """Such a file is deleted from its folder once it has landed."""
        return self.is_import or PEOPLE in self.becomes

    @property
    def flags(self) -> dict[str, Field]:
        inherited = [described for target in self.becomes for described in target.fields]
        return {described.name: described for described in (*inherited, *self.fields)}

    def options(self, given: Mapping[str, Any]) -> Options:
        """Options from flags by name, as the command line or an `options.toml` has them."""
        stated = {name.lstrip("-").replace("-", "_"): value for name, value in given.items()}
        columns = self._columns(stated.pop("column", None) or stated.pop("columns", None) or [])
        for name in stated.keys() - self.flags.keys():
            known = ", ".join(described.flag for described in self.flags.values())
            raise Refusal(f"`{self.name}` has no option '{name}'", f"Use {known} or --column")
        fields = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in stated.items()
        }
        return Options(fields, columns)

    def _columns(self, given: Any) -> dict[str, str]:
        if not isinstance(given, Mapping):
            pairs = given if isinstance(given, list | tuple) else [given]
            given = dict(str(pair).partition("=")[::2] for pair in pairs)
        columns = {str(name).strip(): str(header) for name, header in given.items()}
        if not all(columns.values()) or columns.keys() - set(self.columns):
            raise Refusal(
                "--column takes FIELD=HEADER",
                f"For `{self.name}`, FIELD is one of: {', '.join(self.columns) or '(none)'}",
            )
        return columns


def _read_input(described: Input, path: Path, options: Options) -> Imported:
    if described is DOCUMENT and is_prose(path):
        content, notes = prose_content(path, options)
        return Imported([(described, content)], notes)
    content = read_content(path, options, [spec.name for spec in described.tables])
    if described is not PEOPLE:
        refuse_people(content)
    return Imported([(described, content)])


def _for_input(described: Input) -> Reader:
    names = (field.name for spec in described.tables for field in spec.fields)
    return Reader(
        name=described.name,
        about=described.about,
        becomes=(described,),
        read=partial(_read_input, described),
        columns=tuple(dict.fromkeys(names)),
        is_import=False,
    )


READERS = {name: _for_input(described) for name, described in INPUTS.items()} | {
    name: Reader(**vars(importer)) for name, importer in IMPORTERS.items()
}
