"""As much of S3 as Headrace uses, with one bucket. It checks signatures by AWS's rules, and lists in tiny
pages. Under /web it serves the same objects unsigned."""

import hashlib
import hmac
import re
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

from stores.settings import KEY_ID, SECRET

PAGE = 5
MARK = "x-amz-meta-headrace-upload"


def quote(text, safe=""):
    return urllib.parse.quote(text, safe=safe)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=()):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def refuse(self, status, code):
        self.answer(status, f"<Error><Code>{code}</Code><Message>{KEY_ID}</Message></Error>")

    def signature_problem(self, path, query):
        pattern = r"Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
        found = re.search(pattern, self.headers.get("Authorization", ""))
        if not found:
            return "AccessDenied"
        key_id, scope, names, signature = found.groups()
        if key_id != KEY_ID:
            return "InvalidAccessKeyId"
        if any(name.lower().startswith("x-amz") and name.lower() not in names for name in self.headers):
            return "AccessDenied"
        canonical = [
            self.command,
            quote(path, "/"),
            "&".join(f"{quote(name)}={quote(value)}" for name, value in sorted(query.items())),
            "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";")),
            names,
            self.headers["x-amz-content-sha256"],
        ]
        digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        key = f"AWS4{SECRET}".encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{self.headers['x-amz-date']}\n{scope}\n{digest}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        return None if key.hex() == signature else "SignatureDoesNotMatch"

    def dispatch(self):
        url = urllib.parse.urlsplit(self.path)
        path = urllib.parse.unquote(url.path)
        query = dict(urllib.parse.parse_qsl(url.query, keep_blank_values=True))
        bucket, _, key = path[1:].partition("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if bucket == "web":
            self.get(key)
        elif problem := self.signature_problem(path, query):
            self.refuse(403, problem)
        elif bucket != "data":
            self.refuse(404, "NoSuchBucket")
        elif self.command != "GET":
            self.change(key, query, body)
        elif key:
            self.get(key)
        else:
            self.list(query["prefix"], query.get("continuation-token", ""))

    do_GET = do_PUT = do_POST = do_DELETE = dispatch

    def get(self, key):
        data = self.server.objects.get(key)
        if not data:
            return self.refuse(404, "NoSuchKey") if data is None else self.refuse(416, "InvalidRange")
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = data[first : last + 1]
        span = f"bytes {first}-{first + len(part) - 1}/{len(data)}"
        mark = self.server.marks.get(key, "")
        return self.answer(206, part, [("ETag", f'"{hash(data)}"'), ("Content-Range", span), (MARK, mark)])

    def list(self, prefix, token):
        objects = dict(self.server.objects)
        below = [key[len(prefix) :] for key in objects if key.startswith(prefix)]
        names = sorted({prefix + "".join(rest.partition("/")[:2]) for rest in below})
        names = [name for name in names if name > token]
        text = f"<Prefix>{escape(prefix)}</Prefix><IsTruncated>{str(len(names) > PAGE).lower()}</IsTruncated>"
        for name in names[:PAGE]:
            if name.endswith("/"):
                text += f"<CommonPrefixes><Prefix>{escape(name)}</Prefix></CommonPrefixes>"
            else:
                details = f"<ETag>&quot;{hash(objects[name])}&quot;</ETag><Size>{len(objects[name])}</Size>"
                text += f"<Contents><Key>{escape(name)}</Key>{details}</Contents>"
        if len(names) > PAGE:
            text += f"<NextContinuationToken>{escape(names[PAGE - 1])}</NextContinuationToken>"
        self.answer(200, f"<ListBucketResult>{text}</ListBucketResult>")

    def change(self, key, query, body):
        store = self.server
        if "uploads" in query:
            store.uploads[key] = {"mark": self.headers[MARK]}
            return self.answer(200, "<Result><UploadId>a+b/c=</UploadId></Result>")
        if "uploadId" in query and key not in store.uploads:
            return self.refuse(404, "NoSuchUpload")
        if "partNumber" in query:
            store.uploads[key][query["partNumber"]] = body
            return self.answer(200, headers=[("ETag", '"part"')])
        if self.command == "DELETE":
            (store.uploads if query else store.objects).pop(key, None)
            return self.answer(204)
        if self.headers["If-None-Match"] and key in store.objects:
            return self.refuse(412, "PreconditionFailed")
        store.marks[key] = self.headers[MARK]
        if query:
            parts = store.uploads.pop(key)
            body = b"".join(parts[number] for number in re.findall(r"<PartNumber>(\d+)", body.decode()))
            store.marks[key] = parts["mark"]
        store.objects[key] = body
        return self.answer(200, "<Result/>")


class MockStore(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.objects, self.uploads, self.marks = {}, {}, {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """Clients hang up whenever they cancel."""

    def put_folder(self, folder, prefix=""):
        files = [file for file in folder.iterdir() if not file.name.startswith(".")]
        self.objects.update({prefix + file.name: file.read_bytes() for file in files})
