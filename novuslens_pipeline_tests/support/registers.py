"""A small register of information and a small ArchiMate model. Each hides a marked person."""

import io
import zipfile

from novuslens_pipeline_tests.support.canary import MARK

FIRM, PERSON = "eba_CT:x212", "eba_CT:x213"
REGISTER = {
    "b_02.02": f"""c0010,c0030,c0050,c0060,c0090,c0180
C-1,TILL,F1,eba_TA:S19,,eba_ZZ:x797
C-2,TILL,F2,eba_TA:S13,,eba_ZZ:x796
C-3,POST,F1,eba_TA:S10,,eba_ZZ:x795
{MARK},{MARK}-1,F2,eba_TA:S15,,eba_ZZ:x797
""",
    "b_05.01": f"""c0010,c0020,c0050,c0070,c0080,c0110
TILL,eba_qCO:qx2003,Tillworks,{FIRM},eba_GA:IE,
POST,eba_qCO:qx2003,Postbox,{FIRM},eba_GA:NA,
RACK,eba_qCO:qx2003,Rackyard,{FIRM},eba_GA:DE,
WIRE,eba_qCO:qx2003,Wireline,{FIRM},eba_GA:DE,
{MARK}-1,eba_qCO:qx2004,{MARK},{PERSON},eba_GA:DE,
{MARK}-2,eba_qCO:qx2005,{MARK},,eba_GA:DE,
""",
    "b_05.02": f"""c0010,c0020,c0030,c0050,c0060
C-1,eba_TA:S19,TILL,1,Not applicable
C-1,eba_TA:S19,RACK,2,TILL
C-1,eba_TA:S19,{MARK}-2,3,RACK
C-1,eba_TA:S19,WIRE,4,{MARK}-2
""",
    "b_06.01": """c0010,c0030,c0050,c0080,c0090
F1,Take payments,eba_BT:x28,2,1
F2,Send statements,eba_BT:x29,0,0
""",
    "b_07.01": """c0010,c0020,c0050,c0080
C-1,TILL,eba_ZZ:x960,eba_BT:x28
C-2,TILL,eba_ZZ:x962,eba_BT:x29
""",
}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def register(tables=REGISTER):
    return zipped({f"filing/reports/{name}.csv": text for name, text in tables.items()})


def model(elements, *relationships):
    """From `name:Type` words, and `source Type target [access]` lines."""
    parts = [
        f'<element identifier="{name}" xsi:type="{kind}"><name>{name}</name>'
        f"<documentation>{MARK}</documentation></element>"
        for name, kind in (word.split(":") for word in elements.split())
    ]
    for source, kind, target, *access in map(str.split, relationships):
        typed = f'accessType="{access[0]}"' if access else ""
        parts.append(
            f'<relationship source="{source}" target="{target}" xsi:type="{kind}" {typed}/>'
        )
    return (
        '<model xmlns="http://www.opengroup.org/xsd/archimate/3.0/" '
        f'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">{"".join(parts)}</model>'
    )


MODEL = model(
    f"pay:BusinessService clear:BusinessProcess hub:ApplicationComponent {MARK}:BusinessActor "
    "north:Node south:Node either:OrJunction hall:Facility feed:ApplicationComponent aim:Goal",
    "clear Realization pay",
    f"{MARK} Assignment clear",
    "hub Serving clear",
    "north Serving either",
    "south Serving either",
    "either Serving hub",
    "hall Aggregation north",
    "hall Assignment south",
    "feed Flow hub",
)
