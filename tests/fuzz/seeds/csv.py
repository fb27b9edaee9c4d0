"""Tables with each kind of cell, separator and line ending."""


def seeds():
    yield b'id,score,name\n1,0.5,"a, ""b"""\n2,,c\n'
    yield b"\xef\xbb\xbfa;b\r\n1,5;true\r\n-2e3;false\r\n"
