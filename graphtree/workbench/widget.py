"""The workbench in a notebook's cell."""

import threading
from typing import Any

import anywidget
import traitlets

from graphtree.workbench.bundle import front_end
from graphtree.workbench.counted_tree import Json
from graphtree.workbench.handler import Workbench


class WorkbenchWidget(anywidget.AnyWidget):
    _esm = front_end("app.js")
    status = traitlets.Dict().tag(sync=True)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(status=workbench.status())
        self._workbench = workbench
        workbench.listen(lambda: setattr(self, "status", workbench.status()))
        self.on_msg(self._receive)

    def _receive(self, _: Any, envelope: Json, __: Any) -> None:
        """A kernel takes one message at a time, so long work goes to a thread, or `cancel` could not come."""
        if self._workbench.may_be_long(envelope["message"]):
            threading.Thread(target=self._answer, args=(envelope,), daemon=True).start()
        else:
            self._answer(envelope)

    def _answer(self, envelope: Json) -> None:
        self.send({"id": envelope["id"], "reply": self._workbench.handle(envelope["message"])})
