"""Finding the serial port that a board is on."""

from serial.tools.list_ports import comports

from caseplan_host.errors import InputError


def usb_ports() -> list[str]:
    """Every USB serial port."""
    return sorted(port.device for port in comports() if port.vid is not None)


def find_port() -> str:
    """The only USB serial port. Nothing is sent to any: it could be a printer in mid-job."""
    ports = usb_ports()
    if not ports:
        raise InputError(
            "no board found: plug one in with a data cable, or name its port with --port. "
            "A new board needs `caseplan flash` first; `caseplan sim` starts a virtual one"
        )
    if len(ports) > 1:
        raise InputError(f"several boards found ({', '.join(ports)}): choose one with --port")
    return ports[0]
