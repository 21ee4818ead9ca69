"""Model-written. `§` is where the value goes, and `⏎` is a line break."""


def _forms(text):
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


# Any value here is a secret, even a plain word.
PLAIN = _forms(r"""
api_key: str = "§"
password: Optional[str] = '§'
const apiKey: string = '§';
private readonly clientSecret?: string | null = "§";
password := "§"
var dbPassword string = "§"
const API_KEY: &'static str = "§";
static const char password[] = "§";
wchar_t *password = L"§";
private static final String DB_PASSWORD = "§";
public string ApiKey { get; set; } = "§";
Dim password As String = "§"
val authToken = "§"
let password = @"§"
my $password = '§';
$config['db']['password'] = '§';
'password' => '§',
:api_key => "§"
password: "§",
password <- "§"
SECRET_KEY = b'§'
SECRET_KEY = '''§'''
const token = `§`;
password =⏎    "§"
connect(host="db", password="§")
os.environ["API_KEY"] = "§"
process.env.STRIPE_SECRET = "§"
$env:DB_PASSWORD = "§"
define('DB_PASSWORD', '§');
os.Setenv("API_TOKEN", "§")
props.put("db.password", "§");
#define WIFI_PASSWORD "§"
ENV DB_PASSWORD §
ARG NPM_TOKEN=§
set -gx API_KEY §
setenv DB_PASSWORD §
setx API_KEY "§"
DB_PASSWORD ?= §
PGPASSWORD=§ psql -h db
API_KEY_PROD=§
DB_PASSWORD_STAGING=§
SMTP_PASS=§
API_TOKEN_2=§
DB_PASSWORD=x7&§
DB_PASSWORD=§ && make
- POSTGRES_PASSWORD=§
docker run -e MYSQL_ROOT_PASSWORD=§ -p 80:80 mysql
java -Dspring.datasource.password=§ -jar app.jar
kubectl create secret generic db --from-literal=password=§
helm install db --set auth.rootPassword=§,auth.user=me
//registry.example.com/:_authToken=§
https://example.com/?access_token=§&page=2
Server=db;Uid=sa;Pwd=§;
Server=db;Password=§;Encrypt=true
host=db password=§ dbname=shop
password: §
  db_password: § # rotate monthly
password = §
- name: DB_PASSWORD⏎  value: §
- name: DB_PASSWORD⏎  value: "§"
{"name": "DB_PASSWORD", "value": "§"}
{"ParameterKey": "DbPassword",⏎ "ParameterValue": "§"}
{\"password\": \"§\"}
variable "db_password" {⏎  default = "§"⏎}
<add key="ApiKey" value="§" />
<property name="password" value="§"/>
<password>§</password>
<key>APIKey</key>⏎<string>§</string>
<name>db.password</name>⏎<value>§</value>
CREATE USER app WITH PASSWORD '§';
alter role app with encrypted password '§';
CREATE USER 'app'@'%' IDENTIFIED BY '§';
CREATE LOGIN app WITH PASSWORD = N'§';
aws configure set aws_secret_access_key §
npm config set //registry.example.com/:_authToken §
dotnet user-secrets set "Db:Password" "§"
gh secret set API_KEY --body "§"
aws ssm put-parameter --name /shop/db_password --value §
az login --client-secret §
deploy --db-password '§'
keytool -list -storepass §
docker login -u me -p § registry.example.com
az login --service-principal -u app \⏎  -p §
redis-cli -h cache -a § ping
mysql -u root -p§ shop
mongosh -u me -p §
sqlcmd -S db -U sa -P '§'
ldapsearch -D cn=me -w §
sshpass -p '§' ssh host
curl https://example.com \⏎  -u me:§
openssl rsa -in a.pem -passin pass:§
echo "§" | docker login -u me --password-stdin
htpasswd -b users me §
""")

# A lone word here could be a variable, but nothing shows that it is.
SETTINGS = _forms(r"""
password: §
password = §
  db_password: §⏎  host: db
token: §
token = §
api_key: § # production
X-Api-Key: §
log in with the password: §
spring.datasource.password=§
token=§ make
user=me, password=§, db=shop
myapikey=§
deploy --password §
deploy --token § --force
""")

# Here only the value's look tells it from code or prose.
RANDOM = _forms(r"""
AZURE_OPENAI_KEY=§
openaiKey = "§"
key: §
GITHUB_TOKEN_FOR_RELEASES=§
password: k9$§
password: !§
PASSWORD=a(§
password: |⏎  §
DB_PASSWORD=${DB_PASSWORD:-§}
os.getenv("API_KEY", "§")
const key = process.env.API_KEY || '§';
secret = ENV["SECRET"] ?? "§"
let api_key = String::from("§");
var jwtSecret = []byte("§")
password = SecretStr("§")
config.setPassword("§");
.apiKey("§")
if password == "§":
(def api-key "§")
{:password "§"}
@api_key "§"
storePassword '§'
requirepass §
auth=("me", "§")
API_KEYS = ["§"]
curl -H "X-Api-Key: §" example.com
curl -H 'Ocp-Apim-Subscription-Key: §' example.com
["deploy", "--token", "§"]
ConvertTo-SecureString "§" -AsPlainText
tool -u me -p §
use this API key: §
my api key is §.
the password for staging is §
**Password:** `§`
| API token | § |
API_KEY：§
static NSString *const kApiKey = @"§";
config :shop, Shop.Repo, password: "§"
{password, <<"§">>}
apiKey :: String⏎apiKey = "§"
local api_key = [[§]]
(setq openai-api-key "§")
lateinit var token: String; token = "§"
buildConfigField("String", "API_KEY", "\"§\"")
<meta-data android:name="com.google.API_KEY" android:value="§"/>
<string name="maps_api_key">§</string>
<Password><![CDATA[§]]></Password>
<input type="password" value="§">
set "API_KEY=§"
[Environment]::SetEnvironmentVariable("API_KEY", "§", "User")
Environment="DB_PASSWORD=§"
SetEnv DB_PASSWORD §
fastcgi_param DB_PASSWORD §;
proxy_set_header X-Api-Key "§";
set(API_KEY "§")
-DAPI_KEY=\"§\"
heroku config:set STRIPE_KEY=§
vault kv put secret/db pass=§
vault login §
terraform apply -var 'db_password=§'
gcloud sql users set-password root --password=§
echo 'export OPENROUTER_KEY="§"' >> ~/.zshrc
curl -d '{"username":"me","password":"§"}' x
curl -d "client_id=a&client_secret=§" x
curl --user me:§ x
wget --http-password § x
http POST x password=§
twine upload -u __token__ -p §
nuget push a.nupkg -ApiKey §
dotnet nuget push a.nupkg -k §
cargo login §
ngrok config add-authtoken §
smbclient //h/s -U me%§
sqlplus app/§@db
root:§@tcp(db:3306)/shop
jdbc:sqlserver://db;user=sa;password={§}
ALTER USER app PASSWORD '§';
SET PASSWORD FOR 'a'@'%' = '§';
db.createUser({user: "a", pwd: "§"})
DriverManager.getConnection(url, "root", "§")
smtp.login("me", "§")
req.Header.Set("X-Api-Key", "§")
headers["Authorization"] = "Token §"
headers: { 'x-api-key': '§' }
Password   : §
"SecretAccessKey": "§",
DB_PASSWORD	§
12:  DB_PASSWORD: §
.env:3:JWT_SECRET=§
+SENTRY_AUTH_TOKEN=§
    42→  secret_key_base: §
psk="§"
PrivateKey = §=
spring.mail.password : §
password:⏎  §
password:§
- key: API_KEY⏎  sync: false⏎  value: §
'DB_PASSWORD' => env('DB_PASSWORD', '§'),
ENV.fetch("API_KEY") { "§" }
parser.add_argument("--api-key", default="§")
api_key: str = Field(default="§")
@Value("${api.key:§}")
monkeypatch.setenv("OPENAI_KEY", "§")
here's the token §
Your new key is §, keep it safe
const API_KEY =⏎  '§';
let apiKey: String = "§"
constexpr auto kToken{"§"};
std::string password("§");
01 WS-PASSWORD PIC X(20) VALUE '§'.
user, password = "me", "§"
apiSecretProduction: "§"
CONSUMER_KEY = '§'
X_API_KEY_ID=a API_KEY_EU=§ make
""")

ORDINARY = _forms(r"""
password = request.form["password"]
password = getpass.getpass("Password: ")
password = input("Enter password: ") or input("Again: ")
connect(user=user, password=password)
connect(password=pw, token=self.token)
Client(api_key=os.environ["API_KEY"])
Client(⏎    api_key=settings.key,⏎    token=None⏎)
token: str
token: Optional[str] = None
password: SecretStr
password: string;
token = tokenizer
token = tokens[0]
token = await fetchToken()
token := lexer.Next()
self.password = password
{ password: hashedPassword, token: jwt }
password: str
token: string
  password: userPassword,
{⏎  password: userPassword⏎}
connect(⏎    password=db_password,⏎    token=from_header⏎)
connect(host, password=entered, port=1)
    password = hashed_password
self.password = new_value
const token = response
password := userInput
password: *db_password
token: AccessToken
token = current
the --token argument is required
  --api-key API_KEY
max_tokens: 4096
max_tokens: 128000
TOKEN_LIFETIME=360000
max_tokens=4096
MAX_TOKENS=4096
"input_tokens": 1532,
tokenizer = "bert-base-uncased"
key = cache_key(x)
key = "user:1234"
key: 'ArrowDown'
<li key={item.id}>
cache_key = "3f786850e387550fdab836ed7e6dc881de23001b"
PRIMARY KEY (id, created_at)
STORAGE_KEY = "shop.cart.v2"
private_key: Ed25519PrivateKey
sorted(rows, key=lambda row: row[0])
sort -k 2 -t,
mkdir -p dir
mkdir -p src/login && cp -p a b
docker run -u 1000 -p 80:80 nginx
docker compose -p shop up
ssh -p 2222 host
mysql -u root -p shop
psql -U app -p 5432
git log -p -- login.py
docker login --password-stdin registry.example.com
deploy --token-file ~/.token --key id_rsa
usage: deploy [--token TOKEN] [--password PASSWORD]
Pass --token to log in
PASSWORD_MIN_LENGTH=12
DB_PASSWORD_FILE=/run/secrets/db
TOKEN_URL=https://example.com/oauth2/v1/token
GOOGLE_APPLICATION_CREDENTIALS=/etc/shop/account.json
API_KEY_HEADER = "X-Api-Key"
API_KEY = "OPENAI_API_KEY"
PWD=/home/me/shop
API_KEY=<your key>
API_KEY=${API_KEY}
API_KEY=$(cat key) make
API_KEY= make
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
password: "Password is required"
token = f"Bearer {value}"
url = base + "?token=" + token + "&a=1"
id-token: write
secrets: inherit
persist-credentials: false
fetch(url, { credentials: 'include' })
fields = ["password", "email"]
if token == "else":
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      key: password
<input type="password" name="password" value="">
--- PASS: TestLogin2FA (0.00s)
PASS src/auth/token.test.ts
tests/test_token.py:12: AssertionError
src/auth.ts(12,5): error TS2322: Type 'string' is not assignable to type 'Token'.
error: expected ';' before '}' token
SyntaxError: Unexpected token 'export'
Unexpected token: punctuation
FATAL: password authentication failed for user "app"
Error: API_KEY_PROD is not set
Set the password first, then set API_KEY in your shell
author: Ada1815Lovelace
bypass = "cache"
3f78685 Rotate the token
Fix token refresh in 3f786850e387550fdab836ed7e6dc881de23001b
""")
