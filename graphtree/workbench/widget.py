"""The workbench in a notebook's cell."""

import html
import sys
import threading
import uuid
from typing import Any

import anywidget
import traitlets
from IPython.display import display, update_display

from graphtree.drawing import Picture
from graphtree.workbench.bundle import front_end
from graphtree.workbench.counted_tree import Json
from graphtree.workbench.handler import Workbench

# A notebook keeps a cell's HTML, but not its widget. So the picture shows wherever the workbench does not, and in
# JupyterLab it hides the error that takes the place of a widget whose kernel has gone.
_STAND_IN = """<style>
body:has([data-picture="{id}"]) .{id}, .jp-OutputArea-child:has(.{id}):has(+ * [data-picture]),
.jp-OutputArea-child:has(.{id}) + :not(:has([data-picture])) {{ display: none; }}
</style><div class="{id}">{picture}<p>{note}</p><pre>{script}</pre></div>"""


class WorkbenchWidget(anywidget.AnyWidget):
    """Carries the page's messages over the notebook's own connection."""

    _esm = front_end("frame.js")
    status = traitlets.Dict().tag(sync=True)
    picture = traitlets.Unicode().tag(sync=True)  # the name of the output that stands in for it

    def __init__(self, workbench: Workbench, shell: Any) -> None:
        super().__init__(status=workbench.status(), picture=f"graphtree-{uuid.uuid4().hex}")
        self._workbench = workbench
        # Colab drops what a thread sends, so there long work keeps to the main one, and cannot be cancelled.
        workbench.can_cancel = "google.colab" not in sys.modules
        self._pictured = self._cell_version = self.status["version"]
        workbench.listen(self._tell_status)
        self.on_msg(self._receive)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        self._is_shown = False

    def show(self) -> None:
        """Display the workbench or, for a cell that ends in an edit, a line that points to the one already shown."""
        if self._is_shown and self.status["version"] != self._cell_version:
            display({"text/plain": self._workbench.last_step()}, raw=True)
            return
        self._is_shown = True
        display(self._stand_in(), raw=True, display_id=self.picture)
        display(self)

    def __repr__(self) -> str:
        return self._workbench.words.say("workbench")

    def _before_cell(self, _: Any) -> None:
        self._cell_version = self.status["version"]

    def _after_cell(self, _: Any) -> None:
        """A cell may have edited the tree, or fitted another in its place."""
        self._tell_status()
        self._update_stand_in()

    def _tell_status(self) -> None:
        self.status = self._workbench.status()

    def _receive(self, _: Any, envelope: Json, __: Any) -> None:
        """Answer a message. A kernel takes one at a time, so long work goes to a thread, or `cancel` could not come."""
        if self._workbench.may_be_long(envelope["message"]):
            threading.Thread(target=self._answer, args=(envelope,), daemon=True).start()
        else:
            self._answer(envelope)

    def _answer(self, envelope: Json) -> None:
        self.send({"id": envelope["id"], "reply": self._workbench.handle(envelope["message"])})
        self._update_stand_in()

    def _update_stand_in(self) -> None:
        if self._pictured != self.status["version"]:
            update_display(self._stand_in(), raw=True, display_id=self.picture)

    def _stand_in(self) -> Json:
        workbench, script = self._workbench, self._workbench.script()
        self._pictured = self.status["version"]
        note = workbench.words.say("stand_in_edited" if script else "stand_in")
        picture = Picture(workbench.tree)._repr_html_()
        page = _STAND_IN.format(id=self.picture, picture=picture, note=html.escape(note), script=html.escape(script))
        return {"text/html": page, "text/plain": f"{note}\n{script}"}
