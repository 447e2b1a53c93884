"""Articles, pronouns and words of doubt in a few languages.

They can only hold a claim back, or tidy a name. A language that is missing here tracks all the
same things, with one safeguard fewer.
"""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


ARTICLES = _words(
    "the a an my your his her their some el la los las un una unos unas tu su le les une des ton "
    "ta mon ma der die das den dem ein eine einen einem dein deine deinen il lo gli uno um uma"
)
PRONOUNS = _words(
    "i me you yourself he she it him they them we us none nobody nothing someone player narrator "
    "yo tú te él ella je toi elle ich du dich er sie es io lui lei eu você "
    "я ты вы он она 你 我 他 她"
)
# Words for whoever is speaking or spoken to.
PERSONAL = _words(
    "i me my mine myself you your yours yourself we us our player yo mi mis tú tu tus te je j moi "
    "mon ma mes toi ton ta tes vous votre ich mich mir mein meine du dich dir dein deine io mio "
    "mia tuo tua eu meu minha você я меня мой ты тебя твой вы вас 你 我"
)
LINKS = _words("of and to in on at for with from is are was that this de del y et du von und di")
# "t" is what is left of "n't".
DOUBTS = _words(
    "no not t cannot never nothing neither nor without but if unless would could might may almost "
    "nearly instead perhaps maybe nunca pero sin ni quizá ne pas jamais mais sans si nicht kein "
    "keine keinen nie aber ohne wenn non mai senza não mas sem не нет но если без бы 不 没 但"
)
