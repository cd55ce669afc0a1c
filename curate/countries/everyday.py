"""What people write that the standards do not list. Names are separated by `|`."""

EVERYDAY = {
    "AE": "Emirates|Arab Emirates",
    "AG": "Antigua",
    "BA": "Bosnia|Bosnia Herzegovina",
    "BN": "Brunei",
    "CD": "DR Congo|Congo DR|Dem Rep Congo|Congo Dem Rep|Dem Rep of Congo|Democratic Republic of Congo"
    "|Democratic Republic of the Congo|Democratic Republic Congo|RD Congo",
    "CG": "Republic of Congo|Congo Republic",
    "CH": "Helvetia|Confoederatio Helvetica",
    "CI": "Ivory Coast",
    "CN": "PR China|PR of China|Mainland China|Zhongguo",
    "CV": "Cape Verde",
    "CZ": "Czech Republic|Czech|Česká republika|Tschechische Republik|République tchèque|República Checa",
    "DE": "Bundesrepublik Deutschland|Bundesrepublik",
    "EG": "Misr",
    "FK": "Falklands",
    "GB": "Great Britain|Britain|England|Scotland|Wales|Northern Ireland|N Ireland|Cymru|Angleterre|Inglaterra"
    "|Inghilterra|Engeland|Grande-Bretagne|Großbritannien|Gran Bretaña|Gran Bretagna|Écosse|Schottland|Escocia",
    "GR": "Hellas|Ellada",
    "HK": "Hong Kong|Hong Kong SAR",
    "IE": "Eire|Republic of Ireland|Southern Ireland",
    "IN": "Bharat",
    "JP": "Nippon|Nihon",
    "KN": "St Kitts",
    "KP": "N Korea|DPR Korea",
    "KR": "S Korea|Republic of Korea|Rep Korea",
    "LA": "Lao PDR",
    "MK": "Macedonia|Makedonija",
    "MM": "Myanmar|Burma",
    "MO": "Macao|Macau",
    "NL": "Holland|The Netherlands|Hollande|Holanda|Olanda",
    "PS": "Palestine|West Bank|Gaza",
    "RU": "Rossiya|Rossija",
    "SZ": "Swaziland",
    "TL": "East Timor",
    "TR": "Turkey",
    "TT": "Trinidad|Tobago",
    "TW": "Republic of China|Taiwan ROC|Chinese Taipei",
    "US": "US of A",
    "VA": "Vatican|Holy See",
    "VC": "St Vincent",
    "ZA": "S Africa",
}

ABBREVIATIONS = {
    "AE": "UAE",
    "CD": "DRC|RDC",
    "CF": "CAR",
    "CN": "PRC",
    "DE": "BRD|FRG",
    "GB": "UK|GB",
    "HK": "HK|HKSAR",
    "KP": "DPRK",
    "KR": "ROK",
    "MK": "FYROM",
    "NZ": "NZ",
    "PG": "PNG",
    "SA": "KSA",
    "TW": "ROC",
    "US": "USA|US|EEUU",
    "VG": "BVI",
    "VI": "USVI",
    "ZA": "RSA",
}

# The likeliest meaning comes first.
AMBIGUOUS = {
    "America": "US",
    "Antilles": "CW SX BQ GP MQ",
    "Channel Islands": "JE GG",
    "Congo|Kongo|Kongó": "CD CG",
    "Guiana": "GY GF",
    "Korea|Corea|Corée|Coreia": "KR KP",
    "New Guinea": "PG ID",
    "Virgin Islands": "VI VG",
}

FORMER = {
    "Ceylon": "LK",
    "Czechoslovakia|Tchécoslovaquie|Tschechoslowakei|Checoslovaquia|Československo|CSSR|CSFR": "CZ SK",
    "Dahomey": "BJ",
    "East Germany|German Democratic Republic|GDR|DDR|DD|West Germany|W Germany|Prussia": "DE",
    "East Pakistan": "BD",
    "Kampuchea": "KH",
    "Netherlands Antilles|Dutch Antilles|AN|ANT": "CW SX BQ",
    "New Hebrides": "VU",
    "North Yemen|South Yemen": "YE",
    "North Vietnam|South Vietnam": "VN",
    "Persia": "IR",
    "Rhodesia|Southern Rhodesia": "ZW",
    "Serbia and Montenegro|CS|SCG": "RS ME",
    "Siam": "TH",
    "Soviet Union|USSR|URSS|UdSSR|CCCP|СССР|SU|Union of Soviet Socialist Republics": (
        "RU UA BY KZ UZ AZ GE AM MD LT LV EE KG TJ TM"
    ),
    "Tanganyika": "TZ",
    "Upper Volta": "BF",
    "Yugoslavia|Jugoslavija|Jugoslawien|Yougoslavie|YU|YUG": "RS HR BA SI MK ME",
    "Zaire|ZR": "CD",
}

MISSING = (
    "unknown|unknown destination|destination unknown|unknown country|country unknown|unk|none|null|nil|nan|missing"
    "|blank|empty|no country|not known|not given|not available|not applicable|not specified|unspecified|undefined"
    "|illegible|unreadable|unlabelled|unlabeled|tbd|tbc|todo|x|xx|xxx|zz|0|unbekannt|inconnu|desconocido|onbekend"
)

# Territories with a code of their own, by the state that is often written beside them.
TERRITORIES = {
    "AU": "CC CX HM NF",
    "CN": "HK MO TW",
    "DK": "FO GL",
    "FI": "AX",
    "FR": "BL GF GP MF MQ NC PF PM RE TF WF YT",
    "GB": "AI BM FK GG GI GS IM IO JE KY MS PN SH TC VG",
    "NL": "AW BQ CW SX",
    "NO": "BV SJ",
    "NZ": "CK NU TK",
    "US": "AS GU MP PR UM VI",
}

# As the lists of the Universal Postal Union and the World Bank shorten a state's form.
FORMS_OF_STATE = {
    "dem": ("Democratic",),
    "fed": ("Federal", "Federated", "Federative"),
    "rb": ("Bolivarian Republic",),
    "rep": ("Republic",),
    "sts": ("States",),
}
