import pytest

from restyle_io.errors import UserError
from restyle_text.glossary import Glossary
from restyle_text.prose import read_line

TMX = """<tmx><header srclang="en-US"/><body><tu><tuv xml:lang="fr"><seg>nuage</seg></tuv>
<tuv xml:lang="en-US"><seg>cloud</seg></tuv>{}</tu></body></tmx>"""


def applied(glossary, line):
    return "".join(map(str, read_line(line, glossary)))


@pytest.mark.parametrize(
    ("line", "result"),
    [
        ("ACME  cloud, acme's cloud", "Nimbus, acme's sky"),
        ("clouds can't, but I can", "clouds can't, but I may"),
        ("see cloud.io or `cloud`, *cloud*", "see cloud.io or `cloud`, *sky*"),
        ("STRASSE clo\xadud", "road sky"),
        ("我用云服务和云", "我用cloud service和云"),
        ("Hi <b>%s</b>! hi", "Dear <b>%s</b>, hi"),
    ],
)
def test_the_longest_whole_term_wins_in_any_letter_case(line, result):
    terms = {"acme cloud": "Nimbus", "Acme": None, "cloud": "sky", "can": "may", "Straße": "road"}
    terms |= {"云服务": "cloud service", "hi <b>%s</b>!": "Dear <b>%s</b>,"}
    assert applied(Glossary(terms), line) == result


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "cloud,nuage\nAcme\n"),
        ("a.csv", "\ufeffOur terms;;\r\n\r\nSource term;Target term;Notes\r\ncloud;nuage;the sky's\r\n"),
        ("a.tsv", "en\tfr\ncloud\tnuage\nCloud\tnuage\n"),
        ("a.po", 'msgid "cloud"\nmsgstr "nuage"\n\n#, fuzzy\nmsgid "en"\nmsgstr "x"\n'),
        ("a.csv", "Translation,Term\nnuage,cloud\n,Acme\n"),
        ("a.tmx", TMX.format("")),
    ],
)
def test_files(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert applied(Glossary.read(tmp_path / name), "source term en cloud") == "source term en nuage"


def test_a_memory_is_read_in_the_models_direction(tmp_path):
    (path := tmp_path / "a.tmx").write_text(TMX.format('<tuv xml:lang="de"><seg>Wolke</seg></tuv>'))
    assert applied(Glossary.read(path, "fr", "de"), "cloud nuage") == "cloud Wolke"
    with pytest.raises(UserError, match="fr, en-us, de"):
        Glossary.read(path)


def test_a_table_of_languages_is_read_in_the_models_direction(tmp_path):
    (path := tmp_path / "a.csv").write_text("en,fr\ncloud,nuage\n")
    assert applied(Glossary.read(path, "fr", "en"), "cloud nuage") == "cloud cloud"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nc,d\nA,e\n", "line 3: line 1 gives 'A'"),
        ("a,b\n,c\n", "line 2: the column"),
        ("term\n", "no terms"),
    ],
)
def test_mistakes_are_named(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        Glossary.read(tmp_path / "a.csv")
