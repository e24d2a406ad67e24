"""Three small wikis: ordinary topics, and one of each kind of link that must be followed or dropped."""

from tests.samples import topic_records

LANGS = ("en", "fr", "fa")
N_TOPICS = 70
SEED = "Algebraic geometry"
TOPICS = [f"Topic {number:02}" for number in range(N_TOPICS)]
NEAR = TOPICS[:5]
KEPT = {SEED, "Moved", "Rock 'n' roll & \"blues\"", *TOPICS}
DROPPED = {
    "language link to a section (#fragment)": 2,
    "several articles link to one target": 2,
    "disambiguation page": 2,
    "not an article": 1,
    "language link to a missing page": 1,
    "too few words": 1,
}


def title_of(number, lang):
    # Fifty of the Persian titles do not fit in an address.
    return {"en": "Topic", "fr": "Sujet", "fa": "موضوع " + "بسیار " * 18 + "دراز"}[lang] + f" {number:02}"


def pages_by_lang():
    pages = {lang: {} for lang in LANGS}
    en, fr, fa = pages.values()
    for record in topic_records(N_TOPICS, LANGS):
        number, lang = int(record["id"][1:]), record["lang"]
        languages = "".join(f"[[{other}:{title_of(number, other)}]]" for other in LANGS if other != lang)
        link = f"[[{title_of((number + 5) % N_TOPICS, lang)}|next]]"
        # The comment pushes a reply of fifty pages over the wikis' size cap.
        pages[lang][title_of(number, lang)] = f"{record['text']} {link}<!-- {'padding ' * 700}-->\n{languages}"

    links = " ".join(f"[[{title}]]" for title in NEAR[1:])
    en[SEED] = (
        f"'''Curves''' and surfaces.<ref>Hidden</ref> [[topic_00#Part]] {links} [[Old name]] [[Lonely]] [[Red link]]\n"
        "[[Category:Geometry]][[fr:Géométrie algébrique]][[fa:هندسه جبری]]"
    )
    fr["Géométrie algébrique"] = (
        "Courbes et [[Ancien nom|surfaces]].[[Fichier:A.png|vignette]][[en:Algebraic geometry]]"
    )
    fa["هندسه جبری"] = "خم و رویه[[رده:هندسه]][[en:Algebraic geometry]]"
    en["Old name"], en["Loop"] = "#REDIRECT [[Moved]]", "#REDIRECT [[Loop]]"
    en["Moved"] = "It moved. [[Category:Curves]][[fr:ancien_nom]]"
    fr["Ancien nom"], fr["Déplacé"] = "#REDIRECT [[Déplacé]]", "Il a bougé. [[en:Old name]]"
    en["Rock 'n' roll & \"blues\""], fr['L\'été & "blues"'] = 'Music. [[fr:L\'été & "blues"]]', "Musique."
    en["Lonely"] = "No other language has this, but it leads to [[Topic 40]] and [[Topic 06]]."
    en["Category:Curves"] = "[[Category:Geometry]][[fr:Sujet 00]]"

    en["Section"] = "Part of one. [[fr:Sujet 01#Partie]]"
    en["Hidden section"], fr["Vers une partie"] = "Also. [[fr:Vers une partie]]", "#REDIRECT [[Sujet 02#Partie]]"
    en["Twin one"], en["Twin two"] = "First. [[fr:Jumeaux]]", "Second. [[fr:Jumelles]]"
    fr["Jumeaux"], fr["Jumelles"] = "Les deux.", "#REDIRECT [[Jumeaux]]"
    en["Mercury"], fr["Mercure"] = "May mean: {{disambiguation}} [[fr:Mercure]]", "Une planète."
    en["Avocado"], fr["Avocat"] = "A fruit. [[fr:Avocat]]", "Plusieurs sens. {{Homonymie}}"
    en["Helper"], fr["Aide:Page"] = "Leads to help. [[fr:Aide:Page]]", "De l'aide."
    en["Dangling"] = "Leads nowhere. [[fr:Absent]]"
    en["Boxed"], fr["Boîte"] = "Has words. [[fr:Boîte]]", "{{Infobox|a=b}}"
    return pages
