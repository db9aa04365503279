"""What an estate table's status columns say. An export cannot close a cell, so it is reported."""

import re

from novuslens_pipeline.base.text import listing
from novuslens_pipeline.formats.table import Table, header_key
from novuslens_pipeline.formats.values import fold_column, switches
from novuslens_pipeline.validation.note import Note

_STATUS = r"\w*(status|state|lifecycle(stage|phase)?)"
_ACTIVE = "(is)?(active|enabled|inuse)"
_ENDED = "(is)?(inactive|retired|decommissioned|archived|deleted)"
_GONE = (
    r"^(?:\d+\W+)?(?:retired|decom+(?:iss?ion(?:ed)?)?|disposed|terminated|closed|inactive"
    r"|archived|deleted|removed|obsolete|discontinued|cancell?ed|expired|ended|exited|offboarded"
    r"|sunset(?:ted)?|absent|eol|end.of.life|non.?operational|out.of.service|not.in.use)\b"
)
# ServiceNow's own numbers for Retired.
_CODES = {"operationalstatus": "6", "installstatus": "7"}


def reported_retired(resources: Table, id_header: str) -> list[Note]:
    """A line that names the resources which any column calls retired, or the like."""
    frame, retired = resources.frame, set()
    for header in resources.headers:
        key = header_key(header)
        if re.fullmatch(_STATUS, key):
            words = fold_column(frame[header])
            gone = words.str.contains(_GONE) | words.is_in([_CODES[key]] if key in _CODES else [])
        elif re.fullmatch(f"{_ACTIVE}|{_ENDED}", key):
            gone = switches(frame[header].str.strip_chars()) == bool(re.fullmatch(_ENDED, key))
        else:
            continue
        retired |= set(fold_column(frame[id_header].filter(gone)).drop_nulls())
    text = (
        f"warning: it calls these retired, or the like: {listing(sorted(retired))}. An export "
        "cannot close a cell, so they stay active until a document gives each the status `retired`"
    )
    return [Note.open(text)] * bool(retired)
