"""Drags a file onto a window as a file manager does, by X11's XDND protocol."""

from Xlib import X, Xatom, display
from Xlib.protocol import event


def drop(path, x, y):
    """Drops it at a place on the screen, from its top left. It returns when the window has taken the file."""
    server = display.Display()
    root, atom = server.screen().root, server.intern_atom
    source = root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
    target = next(each for each in root.query_tree().children if each.get_full_property(atom("XdndAware"), Xatom.ATOM))

    def send(kind, *words):
        data = 32, [source.id, *words, 0, 0, 0, 0][:5]
        target.send_event(event.ClientMessage(window=target, client_type=atom(kind), data=data))
        server.flush()

    root.warp_pointer(x, y)
    source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
    send("XdndEnter", 3 << 24, atom("text/uri-list"))
    send("XdndPosition", 0, x << 16 | y, X.CurrentTime, atom("XdndActionCopy"))
    while True:
        asked = server.next_event()
        if asked.type == X.SelectionRequest:
            asked.requestor.change_property(asked.property, asked.target, 8, f"{path.as_uri()}\r\n".encode())
            fields = {name: getattr(asked, name) for name in ("time", "requestor", "selection", "target", "property")}
            asked.requestor.send_event(event.SelectionNotify(**fields))
            server.flush()
        elif asked.type == X.ClientMessage and asked.client_type == atom("XdndStatus"):
            send("XdndDrop", 0, X.CurrentTime)
        elif asked.type == X.ClientMessage and asked.client_type == atom("XdndFinished"):
            return server.close()
