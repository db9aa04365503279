"""The heaviest chain of links that visits no node twice.

Nodes are numbers and weights are integers: cells, evidence and I/O do not belong here.
"""

from .chain import Chain
from .search import heaviest_chain

__all__ = ["Chain", "heaviest_chain"]
