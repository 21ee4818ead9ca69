# Making dates absolute
#
# `days` (by their distance from the day of speaking) and `weekdays` become dates. A weekday that names
# a habit ("on Fridays", "every Friday", "never deploy on Friday") is left alone, and so is a sentence
# about any case at all ("A job due tomorrow waits").

days:
  -1: ['\b(yesterday|gestern|ayer|ontem|вчера)\b|昨天|昨日']
  0: ['\b(today|tonight|heute|hoy|aujourd''hui|hoje|сегодня)\b|今天|今日']
  1: ['\b(tomorrow|demain|amanhã|завтра)\b|明天|明日']
weekdays:
  - monday montag lunes lundi
  - tuesday dienstag martes mardi
  - wednesday mittwoch miércoles mercredi
  - thursday donnerstag jueves jeudi
  - friday freitag viernes vendredi
  - saturday samstag sábado samedi
  - sunday sonntag domingo dimanche
