"""Which of a file's columns is which field."""

from novuslens_pipeline.base.errors import Fault, Refusal
from novuslens_pipeline.formats.table import ROW, Content, Table, header_key
from novuslens_pipeline.inputs.fields import Field, TableSpec

_EMPLOYEE_ID = {"employeeid", "employeenumber", "employeeno", "workerid", "staffid", "personid"}
_EMAIL = {"email", "emailaddress", "workemail", "mail", "primaryemail", "userprincipalname"}
_PERSONAL = {"firstname", "lastname", "fullname", "surname", "givenname", "hiredate", "jobtitle"}
_TEAM = {"team", "department"}
_HANDLER = {"orgresource", "assignee", "assignedto", "user", "userid", "username"}


def refuse_people(content: Content) -> None:
    """Any other input would store a people export's ids in the clear."""
    people = content.top.get("people")
    headers = [table.headers for table in content.tables.values()]
    if isinstance(people, list) and people and isinstance(people[0], dict):
        headers.append(list(people[0]))
    for names in headers:
        keys = {header_key(name) for name in names}
        if keys & _EMPLOYEE_ID or (keys & _EMAIL and keys & (_PERSONAL | _TEAM)):
            raise Refusal(
                "it looks like a people export",
                "Send it as `people`; if it is not one, remove its employee id and email fields",
            )


def is_misspelling(key: str, known: str) -> bool:
    """One slip apart. In a short word a changed letter makes another word, so it does not count."""
    if len(known) < 4 or abs(len(key) - len(known)) > 1:
        return False
    at = next((i for i, (a, b) in enumerate(zip(key, known, strict=False)) if a != b), None)
    if at is None:
        return key != known
    if len(key) != len(known):
        short, long = sorted((key, known), key=len)
        return short[at:] == long[at + 1 :]
    swapped = key[at : at + 2] == known[at : at + 2][::-1] and key[at + 2 :] == known[at + 2 :]
    return swapped or (len(known) > 4 and key[at + 1 :] == known[at + 1 :])


def _headers_for(field: Field, table: Table, chosen: dict[str, str]) -> list[str]:
    if field.name in chosen:
        if chosen[field.name] in table.headers:
            return [chosen[field.name]]
        spellings = [chosen[field.name]]
    else:
        spellings = [field.name, *(field.headers if table.tabular else ())]
    taken = {header_key(header) for name, header in chosen.items() if name != field.name}
    for key in map(header_key, spellings):
        found = [header for header in table.headers if header_key(header) == key]
        if found and (field.name in chosen or key not in taken):
            return found
    return []


def match_columns(spec: TableSpec, table: Table, chosen: dict[str, str]) -> dict[str, list[str]]:
    """The headers that hold each field. No refusal lists headers: a first row may be a person."""
    matched = {field.name: _headers_for(field, table, chosen) for field in spec.fields}
    faults = []
    for field in spec.fields:
        flag = f"--column {field.name}=HEADER"
        if field.name in chosen and not matched[field.name] and table.frame.height:
            faults.append(Fault("no column has the header given", f"Check {flag}", field.name))
        elif table.tabular and field.required and not matched[field.name]:
            faults.append(Fault("no column holds it", f"Name its column with {flag}", field.name))
        elif table.tabular and len(matched[field.name]) > 1:
            faults.append(Fault("two columns could hold it", "Rename or remove one", field.name))
    used = {header for headers in matched.values() for header in headers}
    for header in (header for header in table.headers if header not in used):
        for field in spec.fields:
            if is_misspelling(header_key(header), header_key(field.name)):
                instead = [table.frame[header].is_not_null()]
                instead += [table.frame[known].is_null() for known in matched[field.name]]
                rows = table.frame.filter(*instead)[ROW]
                if len(rows) and not (table.tabular and matched[field.name]):
                    cause = f"it looks like a misspelling of '{field.name}'"
                    row = None if table.tabular else rows[0]
                    faults.append(Fault(cause, "Correct it, or remove it", header, row))
    if faults:
        raise Refusal.of(faults)
    return matched


def refuse_people_column(header: str, name: str) -> None:
    """A column that is stored in the clear may not be one that names people."""
    if header_key(header) in _EMPLOYEE_ID | _EMAIL | _HANDLER:
        raise Refusal(
            "its column names people", f"Choose another with --column {name}=HEADER", field=name
        )
