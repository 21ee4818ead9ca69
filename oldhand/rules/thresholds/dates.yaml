# Making dates absolute
#
# "No merges until Friday" would soon mislead, so the memory gets Friday's date instead.
#
# `days` lists words by their distance from the day when they were said: -1 is yesterday. `weekdays` has
# one line for each day of the week. A weekday that names a habit is left alone: "on Fridays", "every
# Friday", "never deploy on Friday". So is a general statement: "A job due tomorrow waits".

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
