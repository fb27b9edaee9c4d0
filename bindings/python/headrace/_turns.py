"""One worker at a time for each of a user's objects: few are safe for threads, and one that seeks in a file
and then reads would give wrong samples in silence."""

import os
import threading
import weakref
from contextlib import AbstractContextManager, nullcontext


class _Turn:
    def __init__(self, owner: object) -> None:
        self._owner = owner  # so that its id stays its own
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


_turns: weakref.WeakValueDictionary[int, _Turn] = weakref.WeakValueDictionary()

# A worker may have been holding one, and does not exist in the child.
os.register_at_fork(after_in_child=_turns.clear)


def turn_for(thing: object, *, parallel: bool = False) -> AbstractContextManager[None]:
    """The same lock in every pipeline that uses `thing`, or another method of its object."""
    if parallel:
        return nullcontext()
    owner = getattr(thing, "__self__", thing) if hasattr(thing, "__func__") else thing
    return _turns.setdefault(id(owner), _Turn(owner))
