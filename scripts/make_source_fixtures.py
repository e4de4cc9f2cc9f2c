#!/usr/bin/env python3
"""Write tests/fixtures/sources/ again, each file with a program other than ours.

Needs LibreOffice Writer and `pip install pyarrow python-docx reportlab pillow`.
All the texts are invented.
"""

import argparse
import datetime
import decimal
import importlib
import sqlite3
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ESSAY = """<?xml version="1.0" encoding="UTF-8"?>
<office:document office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.text"
 xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><office:body><office:text>
<text:tracked-changes><text:changed-region text:id="cut"><text:deletion><office:change-info>
<dc:creator>Unknown</dc:creator><dc:date>2020-01-01T00:00:00</dc:date></office:change-info>
<text:p>withdrawn </text:p></text:deletion></text:changed-region></text:tracked-changes>
<text:h>An invented essay</text:h>
<text:p>The café’s first <text:change text:change-id="cut"/>office<text:note
 text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>
<text:p>A footnote.</text:p></text:note-body></text:note> sold fish &amp; chips.</text:p>
<text:p>Привет, мир.<text:line-break/>Next line.</text:p>
<text:p>שלום לכם</text:p>
<table:table><table:table-column table:number-columns-repeated="2"/><table:table-row>
<table:table-cell><text:p>left</text:p></table:table-cell>
<table:table-cell><text:p>right</text:p></table:table-cell></table:table-row></table:table>
</office:text></office:body></office:document>
"""

ROWS = [("007", "Café by the river."), ("008", "Two\nlines"), ("009", None)]


def libreoffice(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        essay = Path(scratch, "essay.fodt")
        essay.write_text(ESSAY, encoding="utf-8")
        for kind in ("docx", "odt", "pdf"):
            profile = f"-env:UserInstallation={Path(scratch).as_uri()}"
            convert = ["--headless", "--convert-to", kind, "--outdir", str(folder)]
            subprocess.run(["soffice", profile, *convert, str(essay)], check=True)


def python_docx(folder: Path) -> None:
    document = importlib.import_module("docx").Document()
    paragraph = document.add_paragraph("One un")
    paragraph.add_run("break").bold = True
    paragraph.add_run("able word,\tthen a tab.")
    document.add_paragraph("A second paragraph.")
    document.save(str(folder / "runs.docx"))


def reportlab(folder: Path) -> None:
    canvas = importlib.import_module("reportlab.pdfgen.canvas")
    for name, password in (("pages.pdf", None), ("locked.pdf", "secret")):
        pdf = canvas.Canvas(str(folder / name), encrypt=password, invariant=True)
        pdf.drawString(72, 720, "Placed")
        pdf.drawString(112, 720, "apart, naïvely.")
        pdf.drawString(72, 706, "Second line.")
        pdf.showPage()
        recognised = pdf.beginText(72, 720)
        recognised.setTextRenderMode(3)
        recognised.textLine("Invisible, as OCR leaves it.")
        pdf.drawText(recognised)
        pdf.showPage()
        pdf.drawInlineImage(picture(), 72, 720)
        pdf.save()


def picture() -> Any:
    image = importlib.import_module("PIL.Image").new("L", (160, 40), 255)
    importlib.import_module("PIL.ImageDraw").Draw(image).text((5, 5), "Only a picture")
    return image


def scan(folder: Path) -> None:
    picture().save(folder / "scanned.pdf")


def parquet(folder: Path) -> None:
    arrow = importlib.import_module("pyarrow")
    moment = datetime.datetime(2020, 2, 29, 12, 30, tzinfo=datetime.UTC)
    table = arrow.table(
        {
            "id": [row[0] for row in ROWS],
            "text": [row[1] for row in ROWS],
            "big": [2**53 + 1, None, -1],
            "seen": arrow.array([moment, None, None], arrow.timestamp("ns", "UTC")),
            "day": [moment.date(), None, None],
            "price": [decimal.Decimal("1.50"), None, None],
            "tags": [["a", "b"], [], None],
            "meta": [{"note": f"note {number}"} for number in range(3)],
        }
    )
    for codec in ("snappy", "zstd"):
        importlib.import_module("pyarrow.parquet").write_table(
            table, folder / f"{codec}.parquet", compression=codec, row_group_size=2
        )


def database(folder: Path) -> None:
    path = folder / "notes.sqlite"
    path.unlink(missing_ok=True)
    connection = sqlite3.connect(path)
    connection.executescript(
        """PRAGMA page_size = 512; PRAGMA journal_mode = WAL;
        CREATE TABLE "odd ""notes" (ID TEXT, Text TEXT, big INTEGER, raw BLOB);
        CREATE TABLE labels (name TEXT);"""
    )
    insert = """INSERT INTO "odd ""notes" VALUES (?, ?, 9007199254740993, x'00ff')"""
    connection.executemany(insert, ROWS)
    connection.commit()
    connection.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for write in (libreoffice, python_docx, reportlab, scan, parquet, database):
        write(folder)


if __name__ == "__main__":
    main()
