# A web shop, as one resource of each type. All that is named `shop` exists, and is not in the state.

locals {
  trust = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "lambda.amazonaws.com" }
    }]
  })
  reading = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

# Access

resource "aws_iam_role" "shop" {
  name               = "shop"
  assume_role_policy = local.trust
}

resource "aws_iam_policy" "shop" {
  name   = "shop"
  path   = "/apps/"
  policy = local.reading
}

resource "aws_iam_role_policy_attachment" "shop" {
  role       = aws_iam_role.shop.name
  policy_arn = aws_iam_policy.shop.arn
}

resource "aws_iam_instance_profile" "shop" {
  name = "shop"
  role = aws_iam_role.shop.name
}

resource "aws_iam_user" "shop" {
  name = "shop-deployer"
}

resource "aws_iam_group" "shop" {
  name = "shop-developers"
}

resource "aws_iam_openid_connect_provider" "shop" {
  url             = "https://login.shop.example/ci"
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = ["0123456789abcdef0123456789abcdef01234567"]
}

resource "aws_kms_alias" "shop" {
  name          = "alias/shop"
  target_key_id = aws_kms_key.data.key_id
}

resource "aws_secretsmanager_secret" "shop" {
  name = "shop/database"
}

resource "aws_ssm_parameter" "shop" {
  name  = "/shop/token"
  type  = "SecureString"
  value = "planted-parameter-value"
}

# Network

resource "aws_subnet" "shop" {
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.8.0/24"
  availability_zone = "us-east-1c"
}

resource "aws_route" "shop" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_route_table_association" "shop" {
  subnet_id      = aws_subnet.shop.id
  route_table_id = aws_route_table.public.id
}

resource "aws_network_acl_rule" "shop" {
  network_acl_id = aws_vpc.main.default_network_acl_id
  rule_number    = 50
  protocol       = "tcp"
  rule_action    = "deny"
  cidr_block     = "198.51.100.0/24"
  from_port      = 22
  to_port        = 22
}

resource "aws_security_group" "shop" {
  name   = "shop"
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group_rule" "shop" {
  security_group_id = aws_vpc.main.default_security_group_id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_blocks       = ["10.1.0.0/16", "10.2.0.0/16"]
}

resource "aws_vpc_security_group_ingress_rule" "shop" {
  security_group_id = aws_vpc.main.default_security_group_id
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_ipv4         = "10.3.0.0/16"
}

resource "aws_lb_target_group" "shop" {
  name     = "shop"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}

resource "aws_route53_record" "shop" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www.shop.example"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}

resource "aws_wafv2_ip_set" "shop" {
  name               = "shop-office"
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
  addresses          = ["192.0.2.0/24"]
}

# Compute

resource "aws_ecr_repository" "shop" {
  name = "shop/web"
}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
}

resource "aws_launch_template" "shop" {
  name          = "shop"
  instance_type = "t3.micro"
}

resource "aws_key_pair" "shop" {
  key_name   = "shop"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
}

resource "aws_lambda_function" "shop" {
  function_name = "shop"
  role          = aws_iam_role.shop.arn
  package_type  = "Image"
  image_uri     = "123456789012.dkr.ecr.us-east-1.amazonaws.com/shop/web:1"
}

resource "aws_lambda_permission" "shop" {
  function_name = aws_lambda_function.shop.function_name
  statement_id  = "from-events"
  action        = "lambda:InvokeFunction"
  principal     = "events.amazonaws.com"
}

resource "aws_lambda_alias" "shop" {
  name             = "live"
  function_name    = aws_lambda_function.shop.function_name
  function_version = "$LATEST"
}

resource "aws_codebuild_project" "shop" {
  name         = "shop"
  service_role = "arn:aws:iam::123456789012:role/service-role/builder"
  artifacts {
    type = "NO_ARTIFACTS"
  }
  environment {
    type         = "LINUX_CONTAINER"
    compute_type = "BUILD_GENERAL1_SMALL"
    image        = "aws/codebuild/standard:7.0"
  }
  source {
    type     = "GITHUB"
    location = "https://git.shop.example/web.git"
  }
}

# Data

resource "aws_s3_bucket" "shop" {
  bucket = "shop-assets"
}

resource "aws_s3_bucket_versioning" "shop" {
  bucket = aws_s3_bucket.shop.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_efs_file_system" "shop" {
  creation_token = "shop-uploads"
}

resource "aws_dynamodb_table" "shop" {
  name         = "shop-carts"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_db_subnet_group" "shop" {
  name       = "shop"
  subnet_ids = aws_subnet.kept[*].id
}

resource "aws_db_parameter_group" "shop" {
  name   = "shop"
  family = "postgres16"
}

resource "aws_rds_cluster_parameter_group" "shop" {
  name   = "shop"
  family = "aurora-postgresql16"
}

resource "aws_elasticache_subnet_group" "shop" {
  name       = "shop"
  subnet_ids = aws_subnet.kept[*].id
}

resource "aws_glue_catalog_database" "shop" {
  name       = "shop"
  catalog_id = "123456789012"
}

resource "aws_backup_vault" "shop" {
  name = "shop"
}

# Messages

resource "aws_sns_topic" "shop" {
  name = "shop-alerts"
}

resource "aws_kinesis_stream" "shop" {
  name        = "shop-clicks"
  shard_count = 1
}

resource "aws_cloudwatch_event_bus" "shop" {
  name = "shop"
}

resource "aws_scheduler_schedule_group" "shop" {
  name = "shop"
}

resource "aws_ses_configuration_set" "shop" {
  name = "shop"
}

resource "aws_ses_template" "shop" {
  name    = "shop-receipt"
  subject = "Your order"
  text    = "Thank you."
}

# Operations

resource "aws_cloudwatch_log_group" "shop" {
  name              = "/shop/web"
  retention_in_days = 30
}

resource "aws_cloudwatch_log_stream" "shop" {
  name           = "audit"
  log_group_name = aws_cloudwatch_log_group.shop.name
}

resource "aws_cloudwatch_metric_alarm" "shop" {
  alarm_name          = "shop-errors"
  namespace           = "Shop"
  metric_name         = "Errors"
  statistic           = "Sum"
  period              = 60
  evaluation_periods  = 1
  comparison_operator = "GreaterThanThreshold"
  threshold           = 5
}

resource "aws_ssm_document" "shop" {
  name          = "shop-restart"
  document_type = "Command"
  content = jsonencode({
    schemaVersion = "2.2"
    mainSteps     = [{ action = "aws:runShellScript", name = "restart", inputs = { runCommand = ["true"] } }]
  })
}

resource "aws_resourcegroups_group" "shop" {
  name = "shop"
  resource_query {
    query = jsonencode({
      ResourceTypeFilters = ["AWS::AllSupported"]
      TagFilters          = [{ Key = "app", Values = ["shop"] }]
    })
  }
}
