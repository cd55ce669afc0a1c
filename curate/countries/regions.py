"""States and counties as people write them, or once did, where the standards list another form or none."""

# Regions are separated by `|`, and one region's spellings by `,`. An American state opens with its postal code.
_WRITTEN = {
    "US": "AL,Alabama,Ala|AK,Alaska,Alas|AZ,Arizona,Ariz|AR,Arkansas,Ark|CA,California,Calif,Cal|CO,Colorado,Colo,Col"
    "|CT,Connecticut,Conn|DE,Delaware,Del|DC,D.C.|FL,Florida,Fla|GA,Georgia,Ga|HI,Hawaii,T.H.|ID,Idaho,Ida"
    "|IL,Illinois,Ill,Ills|IN,Indiana,Ind|IA,Iowa,Ia|KS,Kansas,Kans,Kan,Kas|KY,Kentucky,Ky|LA,Louisiana,La"
    "|ME,Maine,Me|MD,Maryland,Md|MA,Massachusetts,Mass|MI,Michigan,Mich|MN,Minnesota,Minn|MS,Mississippi,Miss"
    "|MO,Missouri,Mo|MT,Montana,Mont|NE,Nebraska,Nebr,Neb|NV,Nevada,Nev|NH,New Hampshire,N.H."
    "|NJ,New Jersey,N.J.,N. Jersey|NM,New Mexico,N. Mex,New Mex|NY,New York,N.Y.,N. York,N.Y.C.,Long Island"
    "|NC,North Carolina,N.C.,N. Car,N. Carolina|ND,North Dakota,N. Dak,No. Dak,N. Dakota|OH,Ohio|OK,Oklahoma,Okla"
    "|OR,Oregon,Ore,Oreg|PA,Pennsylvania,Pa,Penna,Penn|RI,Rhode Island,R.I."
    "|SC,South Carolina,S.C.,S. Car,S. Carolina|SD,South Dakota,S. Dak,So. Dak,S. Dakota|TN,Tennessee,Tenn"
    "|TX,Texas,Tex|UT,Utah|VT,Vermont,Vt|VA,Virginia,Va|WA,Washington,Wash|WV,West Virginia,W. Va,West Va"
    "|WI,Wisconsin,Wis,Wisc|WY,Wyoming,Wyo|AE,A.P.O.,Fleet Post Office",
    "GB": "Bedfordshire,Beds|Berkshire,Berks|Buckinghamshire,Bucks|Cambridgeshire,Cambs|Cheshire,Ches|Cornwall"
    "|Cumberland,Cumbria|Derbyshire,Derbys|Devon,Devonshire,N. Devon,S. Devon|Dorset|Co. Durham,County Durham|Essex"
    "|Gloucestershire,Glos|Hampshire,Hants|Herefordshire|Hertfordshire,Herts|Huntingdonshire,Hunts"
    "|Isle of Wight,I.O.W.,I. of W.|Kent|Lancashire,Lancs|Leicestershire,Leics|Lincolnshire,Lincs|Merseyside"
    "|Middlesex,Middx,Mddx|Norfolk|Northamptonshire,Northants|Northumberland|Nottinghamshire,Notts|Oxfordshire,Oxon"
    "|Rutland|Shropshire,Salop|Somerset,Som|Staffordshire,Staffs|Suffolk|Surrey|Sussex,East Sussex,West Sussex"
    "|Tyne and Wear|Warwickshire,Warks|West Midlands|Westmorland|Wiltshire,Wilts|Worcestershire,Worcs"
    "|Yorkshire,Yorks,North Yorkshire,South Yorkshire,West Yorkshire,East Yorkshire"
    "|Aberdeenshire|Angus,Forfarshire|Argyll,Argyllshire|Ayrshire|Banffshire|Berwickshire|Caithness|Dumfriesshire"
    "|Dunbartonshire|Fife,Fifeshire|Inverness-shire|Lanarkshire|Midlothian,East Lothian,West Lothian|Morayshire"
    "|Orkney|Perthshire|Renfrewshire|Ross-shire|Roxburghshire|Shetland|Stirlingshire"
    "|Anglesey|Breconshire|Caernarvonshire|Cardiganshire|Carmarthenshire,Carms|Denbighshire|Dyfed|Flintshire"
    "|Glamorgan,Glam|Gwent|Gwynedd|Merioneth|Monmouthshire|Pembrokeshire,Pembs|Powys|North Wales,N. Wales"
    "|South Wales,S. Wales|Co. Antrim|Co. Armagh|Co. Down|Co. Fermanagh|Co. Londonderry|Co. Tyrone",
    "CA": "Alberta,Alta|British Columbia,B.C.|Manitoba,Man|New Brunswick,N.B.|Newfoundland,Nfld|Nova Scotia,N.S."
    "|Ontario,Ont|Prince Edward Island,P.E.I.|Quebec,Que,P.Q.|Saskatchewan,Sask",
    "AU": "New South Wales,N.S.W.|Queensland,Qld|South Australia,S. Aust|Tasmania,Tas|Victoria,Vic"
    "|Western Australia,W. Aust",
    "IE": "Co. Carlow|Co. Cavan|Co. Clare|Co. Cork|Co. Donegal|Co. Dublin|Co. Galway|Co. Kerry|Co. Kildare"
    "|Co. Kilkenny|Co. Laois|Co. Leitrim|Co. Limerick|Co. Longford|Co. Louth|Co. Mayo|Co. Meath|Co. Monaghan"
    "|Co. Offaly|Co. Roscommon|Co. Sligo|Co. Tipperary|Co. Waterford|Co. Westmeath|Co. Wexford|Co. Wicklow",
}


def written_regions(country: str) -> list[list[str]]:
    """The spellings of each of a country's states or counties. Most countries have none here."""
    return [region.split(",") for region in _WRITTEN[country].split("|")] if country in _WRITTEN else []
