"""Passwords and tokens. Only their hashes are stored."""

import hashlib
import unicodedata

from novuslens_pipeline.base.errors import Refusal

SHORTEST_PASSWORD = 8


def token_hash(token: str) -> str:
    """What is stored in place of a session's token."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _bytes(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def password_hash(password: str) -> str:
    """What is stored in place of a password."""
    from argon2 import PasswordHasher

    if len(password) < SHORTEST_PASSWORD:
        raise Refusal("That password is too short", f"Use {SHORTEST_PASSWORD} characters or more")
    return PasswordHasher().hash(_bytes(password))


def password_fits(stored: str | None, password: str) -> bool:
    """Whether this is the password that was stored."""
    from argon2 import PasswordHasher
    from argon2.exceptions import VerificationError

    if stored is None:
        # The same work as for a real account, so that the time does not tell which names exist.
        PasswordHasher().hash(_bytes(password))
        return False
    try:
        return PasswordHasher().verify(stored, _bytes(password))
    except VerificationError:
        return False
